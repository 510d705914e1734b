RATE = 0.2


def tax(net):
    return round(net * RATE)
