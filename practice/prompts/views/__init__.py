"""Views for browsing, editing and administering prompts."""
