# The image is yours: it holds tdscript, a browser and the project, in its working directory.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: tdscript
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests:
      storage: 2Gi
---
apiVersion: batch/v1
kind: Job
metadata:
  name: tdscript
spec:
  completionMode: Indexed
  completions: 4
  parallelism: 4
  # A shard with a failed test is not run again, and doesn't stop the others.
  backoffLimitPerIndex: 0
  activeDeadlineSeconds: 1800
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: shard
          image: registry.example.com/shop-tests:1.0.0
          command: [sh, -c]
          # Kubernetes counts from 0, and shards count from 1.
          args:
            - |
              shard=$((JOB_COMPLETION_INDEX + 1))
              exec tdscript run --retries 1 --shard "$shard/4" \
                --set cache_dir=/shared/cache --json "/shared/results/shard-$shard.json"
          resources:
            requests: { cpu: "2", memory: 2Gi }
          volumeMounts:
            - { name: shared, mountPath: /shared }
            - { name: shm, mountPath: /dev/shm }
      volumes:
        - name: shared
          persistentVolumeClaim: { claimName: tdscript }
        # Chromium needs more shared memory than a container's 64 MiB.
        - name: shm
          emptyDir: { medium: Memory }
