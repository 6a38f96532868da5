def text(report):
    raise NotImplementedError
