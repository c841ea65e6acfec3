# The modules of Heat's own tests that cover the types we override, and for each test
# that does not pass against our classes, the reason. Any other failure is a fault.
#
# These tests call every method of Heat's that we override but those in UNREACHED, in
# test_stock_behaviour.py. Being stock tests, they never reach our ec2_tags property,
# a failing tag API, an index within a function, or a reference to another stack: the
# unit and functional tests do.
aws.test_instance:
  InstancesTest.test_build_nics: &network Expects a server with no network.
  InstancesTest.test_instance_update_network_interfaces_no_old_empty_new: *network
  InstancesTest.test_build_nics_with_security_groups:
    Its own mock of Neutron lists no networks, so there is no default one.
  InstancesTest.test_instance_update_old_no_change_with_subnet: &calls
    Counts the calls to a service, which we also ask what was made for the resource.
  InstancesTest.test_instance_status_build_spawning: &polling
    Its own fake of Nova lacks the short list, through which we poll a building server.
aws.test_instance_network: {}
aws.test_network_interface: {}
aws.test_security_group: {}
aws.test_volume:
  VolumeTest.test_volume_default_az: &metadata Expects Tags in metadata.
autoscaling.test_heat_scaling_group: {}
autoscaling.test_scaling_group:
  TestScalingGroupTags.test_tags_with_metering: &groupname
    Members have metering.groupname even if the template sets other metering keys.
  RollingUpdatePolicyTest.test_parse_with_bad_pausetime_in_update_policy: &checkout
    Fails on stock Heat too, outside a checkout of Heat, whose templates it reads.
  RollingUpdatePolicyTest.test_parse_with_bad_update_policy: *checkout
  RollingUpdatePolicyTest.test_parse_with_default_update_policy: *checkout
  RollingUpdatePolicyTest.test_parse_with_update_policy: *checkout
  RollingUpdatePolicyTest.test_parse_without_update_policy: *checkout
openstack.cinder.test_volume:
  CinderVolumeTest.test_cinder_snapshot: &data
    Compares all of the resource's data, which also records the tags that Heat wrote.
  CinderVolumeTest.test_cinder_snapshot_error: *data
openstack.heat.test_instance_group:
  TestInstanceGroup.test_tags_with_metering: *groupname
  TestInstanceGroup.test_validate_launch_conf_ref: &wording
    A bad reference still fails, but in our words, and as its resource is created.
openstack.heat.test_instance_group_update_policy: {}
openstack.heat.test_resource_chain: {}
openstack.heat.test_resource_group: {}
openstack.nova.test_server:
  ServersTest.test_server_check_snapshot_complete_fail: *data
  ServersTest.test_server_check_snapshot_complete_image_in_deleted: *data
  ServersTest.test_server_check_snapshot_complete_image_in_error: *data
  ServersTest.test_server_snapshot: *data
  ServersTest.test_server_status_build_spawning: *polling
test_nokey: {}
test_server_tags:
  ServerTagsTest.test_instance_tags: *metadata
  ServerTagsTest.test_instance_tags_updated: *metadata
test_vpc:
  InternetGatewayTest.test_internet_gateway: *calls
  RouteTableTest.test_route_table: *calls
  SubnetTest.test_subnet: *calls
  VPCTest.test_vpc: *calls
autoscaling.test_heat_scaling_policy:
  TestAutoScalingPolicy.test_scaling_policy_bad_group: *wording
autoscaling.test_scaling_policy:
  TestAutoScalingPolicy.test_scaling_policy_bad_group: *wording
aws.test_loadbalancer: {}
aws.test_user:
  UserTest.test_user_create_bad_policies: *wording
  UserTest.test_user_validate_policies: *wording
aws.test_waitcondition: {}
openstack.heat.test_waitcondition:
  HeatWaitConditionTest.test_wait_handle_bad_reference: *wording
openstack.aodh.test_alarm: {}
openstack.neutron.test_neutron_port: {}
openstack.neutron.test_neutron_router: {}
openstack.neutron.test_neutron_floating_ip: {}
openstack.neutron.test_neutron_net: {}
openstack.neutron.test_neutron_subnet: {}
openstack.neutron.test_neutron_security_group: {}
aws.test_eip: {}
openstack.neutron.test_neutron_provider_net: {}
openstack.glance.test_image: {}
openstack.nova.test_floatingip: {}
openstack.zun.test_container: {}
openstack.heat.test_remote_stack:
  RemoteStackTest.test_create: &parent
    Compares the child's environment, which also names the parent and its tags.
  RemoteStackTest.test_create_with_ca_cert: *parent
  RemoteStackTest.test_create_with_credential_secret_id: *parent
  RemoteStackTest.test_create_with_insecure: *parent
  RemoteStackTest.test_update: *parent
