"""Links for people without an account, from Prolific or by name: outcomes, and whom to pay."""
