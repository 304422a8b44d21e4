"""Results: each kind's class and sentences, made from `tables`, `terminal` and `page`."""
