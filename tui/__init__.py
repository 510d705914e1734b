"""The console: it draws views and answers questions, and decides nothing."""
