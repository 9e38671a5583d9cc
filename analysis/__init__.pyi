from .accuracy import Accuracy as Accuracy
from .comparison import Comparison as Comparison
from .figures.plots import plot as plot
from .openings.sequences import NamedSequences as NamedSequences
from .openings.sequences import Sequences as Sequences
from .opinions import Opinions as Opinions
from .review import Review as Review
from .style import Style as Style
