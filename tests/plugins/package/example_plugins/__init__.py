"""Extensions of skilleval, written as a user would write them."""
