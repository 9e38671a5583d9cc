from .core.errors import LeagueError as LeagueError
from .games.go.networks.evaluation import Evaluation as Evaluation
from .games.go.networks.evaluation import evaluate as evaluate
from .networks.alphago_zero import AlphaGoZeroNet as AlphaGoZeroNet
from .networks.custom import Position as Position
