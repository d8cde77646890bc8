"""What raters are asked and told: questions, checks, guidelines and consent."""
