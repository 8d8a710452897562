"""The small tables that textbooks work by hand."""

from typing import Any

from treealg.data.dataset import Dataset
from treealg.data.reading import dataset
from treealg.data.source import column_names
from treealg.runtime.errors import named

__all__ = ["play_tennis", "tax", "watermelon"]

# A question mark follows each value that data set 2.0α lacks.
_WATERMELON = """
color  stem     knock   texture navel    touch density sugar good
green? curled   dull    clear   sunken   hard  0.697   0.460 yes
dark   curled   muffled clear   sunken   hard? 0.774   0.376 yes
dark   curled   dull?   clear   sunken   hard  0.634   0.264 yes
green  curled   muffled clear   sunken   hard  0.608   0.318 yes
pale?  curled   dull    clear   sunken   hard  0.556   0.215 yes
green  bent     dull    clear   shallow? soft  0.403   0.237 yes
dark   bent     dull    faint   shallow  soft  0.481   0.149 yes
dark   bent     dull    clear?  shallow  hard  0.437   0.211 yes
dark   bent?    muffled faint   shallow  hard  0.666   0.091 no
green  straight crisp   clear?  flat     soft  0.243   0.267 no
pale   straight crisp   blurry  flat     hard? 0.245   0.057 no
pale   curled   dull?   blurry  flat     soft  0.343   0.099 no
green? bent     dull    faint   sunken   hard  0.639   0.161 no
pale   bent     muffled faint   sunken   hard  0.657   0.198 no
dark   bent     dull    clear   shallow? soft  0.360   0.370 no
pale   curled   dull    blurry  flat     hard  0.593   0.042 no
green  curled?  muffled faint   shallow  hard  0.719   0.103 no
"""

_PLAY_TENNIS = """
Outlook  Temperature Humidity Wind   PlayTennis
Sunny    Hot         High     Weak   No
Sunny    Hot         High     Strong No
Overcast Hot         High     Weak   Yes
Rain     Mild        High     Weak   Yes
Rain     Cool        Normal   Weak   Yes
Rain     Cool        Normal   Strong No
Overcast Cool        Normal   Strong Yes
Sunny    Mild        High     Weak   No
Sunny    Cool        Normal   Weak   Yes
Rain     Mild        Normal   Weak   Yes
Sunny    Mild        Normal   Strong Yes
Overcast Mild        High     Strong Yes
Overcast Hot         Normal   Weak   Yes
Rain     Mild        High     Strong No
"""

_TAX = """
Refund MaritalStatus TaxableIncome Cheat
Yes    Single        125           No
No     Married       100           No
No     Single        70            No
Yes    Married       120           No
No     Divorced      95            Yes
No     Married       60            No
Yes    Divorced      220           No
No     Single        85            Yes
No     Married       75            No
No     Single        90            Yes
"""


def _typed(text: str, classes: list[str], features: Any = None, gaps: bool = False) -> Dataset:
    """A table's chosen features and its last column, with levels in the order they first occur."""
    table: dict[str, list[Any]] = {}
    nominal = {}
    columns = {name: cells for name, *cells in zip(*map(str.split, text.strip().splitlines()))}
    *names, target = columns
    for name in names if features is None else features:
        cells = named("feature", name, {name: columns[name] for name in names})
        if cells[0][0].isdigit():
            table[name] = list(map(float, cells))
        else:
            table[name] = [None if gaps and "?" in cell else cell.rstrip("?") for cell in cells]
            nominal[name] = list(dict.fromkeys(cell.rstrip("?") for cell in cells))
    table[target] = columns[target]
    return dataset(table, target=target, nominal=nominal, classes=classes)


def watermelon(version: str = "3.0", *, features: list[str] | None = None) -> Dataset:
    """The watermelons of Zhou Zhihua, *Machine Learning* (2016), chapter 4, with English names.

    "2.0" has six nominal features and "2.0a" gaps in them; "3.0a" has density and sugar, and
    "3.0" all eight. `features` picks others, or another order.

    >>> ta.datasets.watermelon("3.0a")
    Dataset(17 rows; 2 features: 'density', 'sugar'; target 'good')
    """
    names = _WATERMELON.split()[:8]
    versions = {"2.0": names[:6], "2.0a": names[:6], "3.0": names, "3.0a": names[6:]}
    version = str(version).replace("α", "a")
    usual = named("version", version, versions)
    return _typed(
        _WATERMELON, ["yes", "no"], column_names(features) or usual, gaps=version == "2.0a"
    )


def play_tennis() -> Dataset:
    """Quinlan's fourteen mornings (1986), with the names of Mitchell, *Machine Learning* (1997).

    >>> len(ta.datasets.play_tennis())
    14
    """
    return _typed(_PLAY_TENNIS, ["Yes", "No"])


def tax() -> Dataset:
    """The tax returns of Tan, Steinbach and Kumar, *Introduction to Data Mining*.

    Income is in thousands.

    >>> ta.datasets.tax().schema.classes
    ('No', 'Yes')
    """
    return _typed(_TAX, ["No", "Yes"])
