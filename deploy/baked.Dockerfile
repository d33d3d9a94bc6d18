# An image with a trained model inside. The build context is the folder of your training data:
#   docker build -t intentd:local .
#   docker build -t my-bot -f deploy/baked.Dockerfile data
FROM intentd:local AS train
COPY --chown=10001:10001 . /data
RUN intentd train /data

# A second stage leaves behind the data files and the downloads.
FROM intentd:local
COPY --from=train --chown=10001:10001 /models /models
