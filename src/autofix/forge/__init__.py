"""The pull request bot, for GitHub, Gitea and GitLab."""
