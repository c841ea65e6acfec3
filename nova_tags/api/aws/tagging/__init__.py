"""The Resource Groups Tagging API's actions."""
