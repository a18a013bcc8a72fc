"""Networks that give a row of box and scores for each cell or query: YOLO, DETR and their kin."""
