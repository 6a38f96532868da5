def taken(groups, reader, part):
    return groups
