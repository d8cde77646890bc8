"""The admin's side of rating: clips, questions, rules, review and progress."""
