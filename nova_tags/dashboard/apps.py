from django import apps


class Config(apps.AppConfig):
    name = 'nova_tags.dashboard'
    # The default, "dashboard", could be another plugin's too.
    label = 'ec2_tags'
