"""Both APIs, driven at random against a dictionary."""

import re

import botocore.exceptions
from hypothesis import settings, stateful
from hypothesis import strategies as st

from nova_tags import client
from tests.support.cloud import aws_filters, aws_tags, ec2_id

KEYS = st.sampled_from(['a', 'A', 'a ', 'é', '*', 'aws:a', '', 'k0', 'k1'])
VALUES = st.sampled_from(['', 'x', 'X', 'xy', '?', '\r😀', '\x01'])
PATTERNS = st.sampled_from(['*', 'x', 'x?', '?', r'\?', 'X*', ''])
TARGETS = st.sets(st.sampled_from([0, 1]), min_size=1)
MANY = st.integers(47, 51).map(lambda count: {f'k{n}': 'x' for n in range(count)})


def is_legal(key, value=''):
    return key not in ('', 'aws:a') and value != '\x01'


def matches(pattern, text):
    expression = re.sub(
        r'\\\?|[*?]', lambda m: {'*': '.*', '?': '.?'}.get(m[0], m[0]), pattern
    )
    return bool(re.fullmatch(expression, text, re.S))


def test_the_apis_agree_with_a_simple_model(owner, servers):
    class Tags(stateful.RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            owner.ec2.delete_tags(Resources=servers)
            self.model = [{}, {}]

        def attempt(self, call, chosen, legal, edit):
            after = [
                edit(tags) if n in chosen else tags for n, tags in enumerate(self.model)
            ]
            try:
                call([servers[n] for n in chosen])
                accepted = True
            except (client.Refused, botocore.exceptions.ClientError) as error:
                assert 'InternalError' not in str(error)
                accepted = False
            assert accepted == (legal and max(map(len, after)) <= 50)
            if accepted:
                self.model = after

        @stateful.rule(
            chosen=TARGETS,
            tags=st.dictionaries(KEYS, VALUES, min_size=1, max_size=3) | MANY,
        )
        def create_tags(self, chosen, tags):
            self.attempt(
                lambda ids: owner.ec2.create_tags(
                    Resources=list(map(ec2_id, ids)), Tags=aws_tags(tags)
                ),
                chosen,
                all(is_legal(*tag) for tag in tags.items()),
                lambda held: held | tags,
            )

        @stateful.rule(chosen=TARGETS, key=KEYS, value=st.none() | VALUES)
        def delete_tags(self, chosen, key, value):
            tag = {'Key': key} if value is None else {'Key': key, 'Value': value}
            self.attempt(
                lambda ids: owner.ec2.delete_tags(Resources=ids, Tags=[tag]),
                chosen,
                is_legal(key, value),
                lambda held: {
                    k: v for k, v in held.items() if k != key or value not in (None, v)
                },
            )

        @stateful.rule(
            chosen=TARGETS, tags=st.dictionaries(KEYS, VALUES, max_size=2), key=KEYS
        )
        def set_and_remove(self, chosen, tags, key):
            self.attempt(
                lambda ids: owner.tags.change(
                    [('instance', each) for each in ids], tags, [key]
                ),
                chosen,
                is_legal(key)
                and key not in tags
                and all(is_legal(*tag) for tag in tags.items()),
                lambda held: {k: v for k, v in held.items() if k != key} | tags,
            )

        @stateful.rule(key=KEYS, pattern=PATTERNS)
        def find(self, key, pattern):
            expected = {
                s
                for s, held in zip(servers, self.model, strict=True)
                if key in held and matches(pattern, held[key])
            }
            answer = owner.ec2.describe_instances(
                Filters=aws_filters({f'tag:{key}': pattern})
            )
            assert {
                r['Instances'][0]['InstanceId'] for r in answer['Reservations']
            } == set(map(ec2_id, expected))
            others = owner.tags.resources(
                'instance', client.Selector(not_tags={key: pattern})
            )
            assert {each.resource_id for each in others} == set(servers) - expected

        @stateful.invariant()
        def both_apis_list_the_model(self):
            expected = {
                (ec2_id(s), *tag)
                for s, held in zip(servers, self.model, strict=True)
                for tag in held.items()
            }
            assert {(t.ec2_id, t.key, t.value) for t in owner.tags.list()} == expected
            assert {
                (t['ResourceId'], t['Key'], t['Value'])
                for t in owner.ec2.describe_tags()['Tags']
            } == expected

    stateful.run_state_machine_as_test(
        Tags, settings=settings(max_examples=8, stateful_step_count=15)
    )
