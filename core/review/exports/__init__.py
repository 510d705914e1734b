"""A review's findings in the forms that people and code hosts take: a comment, a GitHub review, SARIF, a patch."""
