"""What is under review (documents, a folder, a position or a diff), and what edits make of it."""
