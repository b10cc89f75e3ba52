# Built from the sources of this folder.
