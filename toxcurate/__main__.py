"""Lets `python -m toxcurate` stand in for `curate`."""

from toxcurate.cli.main import main

if __name__ == "__main__":
    main()
