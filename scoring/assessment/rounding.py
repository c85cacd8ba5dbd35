"""The rounding rule for scores that are displayed, exported or compared with a target."""

from decimal import ROUND_HALF_UP, Decimal


def remove_float_error(value: float) -> float:
    """Round to 9 decimals, so that the mean of 7.1 and 7.6 is 7.35 and not 7.3499…"""
    return round(float(value), 9)


def round_score(value: float) -> float:
    """Round to one decimal, ties away from zero, as the template filter `floatformat` does.

    The built-in `round` and format specifiers give 7.2 for 7.25.
    """
    return float(Decimal(str(remove_float_error(value))).quantize(Decimal("0.1"), ROUND_HALF_UP))
