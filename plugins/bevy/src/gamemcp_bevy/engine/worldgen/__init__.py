"""From words to a plan, from a plan to entities, and measuring the outcome. All of it is by rules and a seed."""
