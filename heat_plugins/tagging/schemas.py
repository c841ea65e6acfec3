"""The schemas of the properties that tagging adds to Heat's types."""

from heat.engine import constraints, properties

from nova_tags.model import heat

METADATA_TAGS = 'InstanceMetadataTags'

_Schema = properties.Schema
_GUEST_ACCESS = (
    "Whether the guest can read the server's tags from the metadata service."
)


def _tag_list(**more_fields: properties.Schema) -> properties.Schema:
    # ANY, since Heat's STRING refuses 1.5 and turns true into "True".
    fields = {
        name: _Schema(_Schema.ANY, f"The tag's {name.lower()}.", required=True)
        for name in (heat.KEY, heat.VALUE)
    }
    entry = _Schema(_Schema.MAP, schema={**fields, **more_fields})
    return _Schema(_Schema.LIST, 'EC2 tags.', schema=entry, update_allowed=True)


def _tag_map(purpose: str) -> properties.Schema:
    description = f'{purpose}, as a map of key to value.'
    return _Schema(_Schema.MAP, description, update_allowed=True)


# A resource's own tags, by the name of the property.
TAGS = {heat.AWS_TAGS: _tag_list(), heat.NATIVE_TAGS: _tag_map('EC2 tags')}

GROUP_TAGS = _tag_map('EC2 tags for all that the group holds')
INSTANCE_GROUP_TAGS = _tag_list(
    PropagateAtLaunch=_Schema(
        _Schema.BOOLEAN, "Whether the group's members get the tag.", default=True
    )
)
PROPAGATE_TO_VOLUMES = _Schema(
    _Schema.BOOLEAN,
    "Whether the volumes that Nova makes for the server get the server's own tags.",
    update_allowed=True,
)
GUEST_ACCESS = _Schema(_Schema.BOOLEAN, _GUEST_ACCESS, update_allowed=True)
METADATA_OPTIONS = _Schema(
    _Schema.MAP,
    'Options of the metadata service.',
    schema={
        METADATA_TAGS: _Schema(
            _Schema.STRING,
            _GUEST_ACCESS,
            constraints=[constraints.AllowedValues(['enabled', 'disabled'])],
            update_allowed=True,
        )
    },
    update_allowed=True,
)
