# From the project's root: docker build -f deploy/Dockerfile -t waybill .
FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION=dev
RUN CGO_ENABLED=0 go build -trimpath -ldflags "-X main.version=${VERSION}" -o /out/waybill ./cmd/waybill \
    && mkdir /out/data

FROM gcr.io/distroless/static-debian12:nonroot
COPY --from=build /out/waybill /usr/local/bin/waybill
COPY --from=build --chown=65532:65532 /out/data /data
ENV WAYBILL_DATA=/data WAYBILL_LISTEN=0.0.0.0:8080
USER 65532:65532
EXPOSE 8080
ENTRYPOINT ["/usr/local/bin/waybill"]
CMD ["serve"]
