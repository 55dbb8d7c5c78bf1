"""Who may speak, what becomes of their messages, and how replies get back."""
