"""From the name of a file to bytes that can be read again: found, unpacked and decoded."""
