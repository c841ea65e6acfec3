# DevStack sources this with a mode and a phase. Enable it after Heat's plugin,
# which writes heat.conf.

function configure_nova_tags_nova {
    "$NOVA_BIN_DIR/nova-tags-manage" install "$NOVA_API_PASTE_INI"
    "$NOVA_BIN_DIR/nova-tags-manage" --config-file "$NOVA_CONF" db sync
}

function create_nova_tags_endpoint {
    local default_url="$NOVA_SERVICE_PROTOCOL://$NOVA_SERVICE_HOST/compute/services/Cloud"
    get_or_create_service nova-tags ec2 "EC2 tags"
    get_or_create_endpoint ec2 "$REGION_NAME" "${NOVA_TAGS_EC2_URL:-$default_url}"
}

function configure_nova_tags_heat {
    local plugin_dir="$NOVA_TAGS_DIR/heat_plugins/plugin"
    local default_dirs=/usr/lib64/heat,/usr/lib/heat,/usr/local/lib/heat,/usr/local/lib64/heat
    local dirs
    dirs=$(iniget "$HEAT_CONF" DEFAULT plugin_dirs)
    if [[ ",${dirs// /}," != *",$plugin_dir,"* ]]; then
        iniset "$HEAT_CONF" DEFAULT plugin_dirs "${dirs:-$default_dirs},$plugin_dir"
    fi
    iniset "$HEAT_CONF" ec2_tags default_network "${PRIVATE_NETWORK_NAME:-private}"
    # Only a service token may write aws: tags.
    get_or_add_user_project_role service heat "$SERVICE_PROJECT_NAME" \
        "$SERVICE_DOMAIN_NAME" "$SERVICE_DOMAIN_NAME"
}

function configure_nova_tags_cinder {
    "$NOVA_BIN_DIR/nova-tags-manage" install "$CINDER_API_PASTE_INI"
}

function check_nova_tags {
    local options=(--config-file "$NOVA_CONF" --paste-config "$NOVA_API_PASTE_INI")
    if is_service_enabled h-eng; then
        options+=(--heat-config-file "$HEAT_CONF")
    fi
    if is_service_enabled c-api; then
        options+=(--cinder-paste-config "$CINDER_API_PASTE_INI" --cinder-config-file "$CINDER_CONF")
    fi
    # A warning, which is 1, does not stop the run.
    "$NOVA_BIN_DIR/nova-tags-status" "${options[@]}" upgrade check || [[ $? == 1 ]] ||
        die $LINENO "nova-tags is not installed correctly"
}

if is_service_enabled nova-tags; then
    case "$1 ${2:-}" in
        "stack install")
            echo_summary "Installing nova-tags"
            setup_develop "$NOVA_TAGS_DIR" server
            ;;
        "stack post-config")
            echo_summary "Configuring nova-tags"
            if is_service_enabled n-api; then
                configure_nova_tags_nova
                create_nova_tags_endpoint
            fi
            if is_service_enabled h-eng; then
                configure_nova_tags_heat
            fi
            if is_service_enabled c-api; then
                configure_nova_tags_cinder
            fi
            ;;
        "stack extra")
            if is_service_enabled n-api; then
                run_process nova-tags-agent "$NOVA_BIN_DIR/nova-tags-agent --config-file $NOVA_CONF"
            fi
            ;;
        "unstack ")
            stop_process nova-tags-agent
            ;;
        # Not "extra", in which Heat's plugin is still starting Heat.
        "stack test-config")
            if is_service_enabled n-api; then
                check_nova_tags
            fi
            ;;
    esac
fi
