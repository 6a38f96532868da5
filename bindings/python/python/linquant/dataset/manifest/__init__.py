def absent(reader):
    return {}
