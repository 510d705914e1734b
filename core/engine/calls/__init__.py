"""From a role to its validated reply: prompts, turns, retries and limits."""
