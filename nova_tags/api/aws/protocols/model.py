"""botocore's description of EC2, which gives every name and type on the wire."""

import functools

from botocore import loaders, model


@functools.cache
def ec2() -> model.ServiceModel:
    return model.ServiceModel(loaders.Loader().load_service_model('ec2', 'service-2'))
