"""Task-independent display code: blocks, number formatting, shared charts and the live panel."""
