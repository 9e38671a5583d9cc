from .core.errors import LeagueError as LeagueError
from .games.go.alphago_zero_net import AlphaGoZeroNet as AlphaGoZeroNet
from .games.go.evaluation import Evaluation as Evaluation
from .games.go.evaluation import evaluate as evaluate
from .games.go.features.custom import BatchEncoding as BatchEncoding
from .games.go.features.custom import Position as Position
from .games.go.features.custom import Positions as Positions
from .networks.torch_checkpoint import read_checkpoint as read_checkpoint
