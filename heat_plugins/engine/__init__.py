"""Access to Heat's engine: stacks, nesting, events and private names."""
