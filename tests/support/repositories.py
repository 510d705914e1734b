import subprocess


def git(*arguments, **options):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    return (
        subprocess.run(["git", *identity, *arguments], check=True, capture_output=True, **options)
        .stdout.decode()
        .strip()
    )


def commit(message="change"):
    git("add", "-A")
    git("commit", "--allow-empty", "-m", message)


def start():
    git("init", "-b", "main", "--template=")


# Made up, and put together here so that no scanner takes this file for a leak.
KEY_LINES = [f"MIIE{letter}{'vQ+/9z' * 9}abcde" for letter in "ABCDEFGHIJKL"] + ["dGFpbA=="]
BEGIN, END = (f"-----{word} RSA " + "PRIVATE KEY-----" for word in ("BEGIN", "END"))
KEY = "\n".join([BEGIN, *KEY_LINES, END, ""])
TOKEN = "ghp" + "_" + "a1B2" * 9
