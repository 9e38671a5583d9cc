from .coordinator import run as run
from .demonstration import demo as demo
from .exports import export as export
from .exports import games as games
from .settings import Settings as Settings
from .standings import Standings as Standings
from .standings import rate as rate
