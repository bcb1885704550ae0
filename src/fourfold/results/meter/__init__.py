"""A meter: batches in, as a training loop makes them, and an evaluation of them all out.

A batch passes through these modules:

    meter        the public class
    backlog      decides whether the batch is counted now, or waits to be counted with others
    vetting      tells quickly that it cannot turn out to be bad, and so may wait
    piles        holds the copies that wait
    batches      reads its shapes, and has its scores reduced
    summarising  knows which figures of the scores the metrics need
    figures      computes those, in NumPy or on a device
    counting     adds it to the tally, or refuses it
"""
