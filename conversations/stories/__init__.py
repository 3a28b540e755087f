"""A story apart from its turns: opening, editing, its tree, import, export and deletion."""
