"""What can be shown, knowing no task: blocks, numbers as text, shared charts and the live panel."""
