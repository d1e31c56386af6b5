"""Plain NumPy references for the fields in which a result may differ from R's."""
