from nova_tags.api.native import routes


def test_the_labels_are_those_that_operators_queries_hold():
    labels = {
        route.metric for methods in routes.ROUTES.values() for route in methods.values()
    }
    assert labels >= {
        *('guests.show', 'guests.update', 'info.show'),
        *('history.index', 'history.undo', 'history.usage'),
        *('listing.resources', 'listing.summary', 'listing.tags'),
        *('policies.compliance', 'policies.delete', 'policies.index'),
        *('policies.put', 'policies.show'),
        *('tags.change_many', 'tags.clear', 'tags.preview', 'tags.show', 'tags.update'),
    }
