"""Hybrid search: BM25 and FAISS find candidates, RankNet orders reviews and then places."""
