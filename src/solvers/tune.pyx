for i,v in enumerate([512,1024,0.1,0.05,0.6,0.25,0.5,0,3.5,6,4,0,0,0]): T[i]=v
def put(int i, double v): T[i]=v
def get(int i): return T[i]
