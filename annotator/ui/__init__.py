"""The window: actions, tools, panels and the background threads."""
