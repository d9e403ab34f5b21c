"""The main screen, with its views, its dialogs and the commands that keys run."""
