# The default rule compares projects, but Heat's CFN API gives it none to compare, so
# it denies everyone. The engine still confines each caller to its own stacks.
cloudformation:DescribeStackResource: role:reader or role:heat_stack_user
