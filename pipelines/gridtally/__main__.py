from gridtally.cli import command

command()
