"""`python -m pilah`."""

from pilah.cli.app import main

if __name__ == "__main__":
    main()
