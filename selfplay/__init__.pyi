from .errors import LeagueError as LeagueError
from .networks.alphago_zero import AlphaGoZeroNet as AlphaGoZeroNet
from .networks.custom import Position as Position
from .networks.evaluation import Evaluation as Evaluation
from .networks.evaluation import evaluate as evaluate
