"""botocore's descriptions of AWS, which give every name and type on the wire."""

import functools

from botocore import loaders, model


@functools.cache
def load(service_name: str) -> model.ServiceModel:
    description = loaders.Loader().load_service_model(service_name, 'service-2')
    return model.ServiceModel(description)
