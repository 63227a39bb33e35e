# The public names. Editors and type checkers read this file, and so does `lazy_loader` at run time.
from .mixing import Mixing as Mixing
from .mixing import measure_mixing as measure_mixing
from .ngram import NgramClassifier as NgramClassifier
from .romanize import romanize as romanize
from .tagging import tag as tag
